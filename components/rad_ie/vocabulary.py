"""The closed vocabularies of the output schema (docs/schema.md)."""


def _words(text: str) -> tuple[str, ...]:
    return tuple(text.split())


DOMAINS = _words("lung breast colon oncology")
CANCER_TYPES = _words("cancer metastasis recurrence")
TYPES = (
    _words(
        "nodule mass lesion opacity cyst calcification asymmetry distortion enhancement polyp "
        "diverticulum hemorrhoid ulcer erosion stenosis erythema edema hemorrhage inflammation "
        "angiodysplasia lymph_node"
    )
    + CANCER_TYPES
)
ORGANS = _words("lung breast colon lymph_node bone liver cns peritoneum skin adrenal pleura other")
ASSERTIONS = _words("present absent uncertain historical hypothetical family")
SPREAD_SITES = tuple(organ for organ in ORGANS if organ not in ("breast", "colon"))
SIDES = _words("left right bilateral")
STATIONS = _words(
    "axillary supraclavicular infraclavicular internal_mammary cervical mediastinal hilar "
    "abdominal pelvic inguinal"
)
SITES = {
    "lung": _words("RUL RML RLL LUL LLL"),
    "breast": _words(
        "upper_outer upper_inner lower_outer lower_inner upper lower outer inner central "
        "retroareolar periareolar axillary_tail axilla retromammary"
    ),
    # From the far end, so that the first of several is the extent of an exam.
    "colon": _words(
        "ileum cecum ileocecal_valve anastomosis ascending right_colon hepatic_flexure transverse "
        "splenic_flexure descending left_colon sigmoid rectosigmoid rectum anus whole_colon"
    ),
}
# From the worst, since of two grades the worse counts.
PREP_GRADES = _words("inadequate poor fair adequate good excellent")

# Attributes that take one of a few values, by the name that the markup gives them.
DESCRIPTORS = {
    "solidity": _words("solid part_solid ground_glass"),
    "shape": _words(
        "round oval irregular lobulated sessile pedunculated semi_pedunculated flat depressed"
    ),
    "margin": _words(
        "circumscribed obscured microlobulated indistinct angular spiculated irregular"
    ),
    "echo": _words("anechoic hypoechoic isoechoic hyperechoic heterogeneous complex"),
    "distribution": _words("diffuse regional grouped linear segmental"),
    "change": _words("new increased stable decreased resolved"),
    "cause": _words("infectious_inflammatory neoplasm hemorrhage other"),
    "intervention": _words("biopsy removed"),
    "calcified": _words("yes no"),
    "juxtapleural": _words("yes"),
    "morphology": _words(
        "skin vascular coarse large_rod_like round punctate rim dystrophic milk_of_calcium suture "
        "amorphous coarse_heterogeneous fine_pleomorphic fine_linear"
    ),
    "mass_density": _words("high equal low fat"),
    "orientation": _words("parallel not_parallel"),
    "posterior": _words("enhancement shadowing combined none"),
    "associated": _words(
        "calcification distortion nipple_retraction skin_retraction skin_thickening "
        "trabecular_thickening duct_changes edema vascularity"
    ),
    "color": _words("white red yellow pink brown black blue purple gray pale"),
}

BIRADS = (*"0123456", "4A", "4B", "4C")
# The values that each of a report's fields may take, or None where they are open.
REPORT_FIELDS: dict[str, tuple[str, ...] | None] = {
    **dict.fromkeys(("exam_date", "medications", "bbps", "withdrawal_min", "lung_rads")),
    **dict.fromkeys(("birads", "birads_left", "birads_right"), BIRADS),
    **dict.fromkeys(("metastatic_sites", "suspected_sites"), ORGANS),
    "density": tuple("ABCD"),
    "extent": SITES["colon"],
    "bowel_prep": PREP_GRADES,
    "sedation": ("none", "minimal", "moderate", "deep", "general"),
    "rectal_exam": ("normal", "abnormal"),
    "lung_cancer": ("current", "suspected", "history"),
    "recurrence": ("present", "suspected", "absent"),
}
