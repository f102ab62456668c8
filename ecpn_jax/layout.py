"""The names of the files in an output folder. docs/outputs.md says what each holds."""

FORMAT_VERSION = 3

MARKER, FAILURES = "ecpn-results.json", ".failures"
SUMMARY, REPORT, CURVES = "summary.csv", "report.html", "cumulative_curves.svg"

# In each sample's folder.
RECORD, FACTS = "result.json", "facts.json"
LABELS, GEOJSON, MAP_GEOJSON, ROIS = "labels.tif", "grains.geojson", "grains_map.geojson", "rois.zip"
GRAINS, PERCENTILES = "grains.csv", "percentiles.csv"
MASK, EDGES, OVERLAY = "mask.png", "edges.png", "overlay.jpg"
