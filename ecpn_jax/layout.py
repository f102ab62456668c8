"""The names of the files in an output folder. docs/outputs.md says what each holds."""

FORMAT_VERSION = 3

MARKER, FAILURES, RETIRED = "ecpn-results.json", ".failures", "retired-results"
LOCKS, LOCK = ".locks", ".lock"
SUMMARY, REPORT, CURVES = "summary.csv", "report.html", "cumulative_curves.svg"
GROUPS, POOLED = "groups.csv", ".pooled.json"
GROUPINGS = ".groupings.json"
COMPARISON, REFERENCES = "comparison.csv", "compared-with.json"
COMPOSITION, ROCK_NAMES, TRIANGLE = "composition.csv", "qfl.csv", "qfl.svg"
CLASSIFIER, CLASSIFICATION = "classifier.safetensors", "classification.json"
JOINED = (SUMMARY, GROUPS, COMPARISON, COMPOSITION, ROCK_NAMES, REPORT, CURVES, TRIANGLE)
BESIDE_SAMPLES = (
    *JOINED,
    MARKER,
    FAILURES,
    LOCKS,
    LOCK,
    RETIRED,
    POOLED,
    GROUPINGS,
    REFERENCES,
    CLASSIFIER,
    CLASSIFICATION,
)

# In each sample's folder.
RECORD, FACTS, REVIEW = "result.json", "facts.json", "review.json"
LABELS, GEOJSON, MAP_GEOJSON, ROIS = "labels.tif", "grains.geojson", "grains_map.geojson", "rois.zip"
EXPORTS = (LABELS, GEOJSON, MAP_GEOJSON, ROIS)
PORES, PREDICTIONS = "pores.png", "predictions.json"
GRAINS, PERCENTILES = "grains.csv", "percentiles.csv"
SAMPLE_COMPOSITION = "composition.json"
MASK, EDGES, OVERLAY = "mask.png", "edges.png", "overlay.jpg"
FIGURE = "figure.svg"
SIZE_MAP, SIZE_MAP_FIGURE = "size_map.tif", "size_map.svg"
MAX_IMAGE, EXTINCTION = "max_image.png", "extinction.png"
ANGLE, AMPLITUDE = "extinction_angle_deg.tif", "extinction_amplitude.tif"
EXTINCTION_IMAGES = (ANGLE, AMPLITUDE, EXTINCTION, MAX_IMAGE)
