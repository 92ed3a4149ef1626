"""Find place phrases, and turn them into a side, sites, an organ and a node station.

A phrase is read as a list of atoms ("left", "upper", "lobe"). What they mean depends on the organ
of the finding: "upper" alone is a site in the breast and none in the lung.
"""

from rad_ie.places.atoms import combine_sides, organ_of, side_of, station_of
from rad_ie.places.phrases import find_places, guess_atoms, resolve_references
from rad_ie.places.sites import side_of_lobes, site_of_clock, sites_of

__all__ = [
    "combine_sides",
    "find_places",
    "guess_atoms",
    "organ_of",
    "resolve_references",
    "side_of",
    "side_of_lobes",
    "site_of_clock",
    "sites_of",
    "station_of",
]
