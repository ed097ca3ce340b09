"""The columns that a served model gives for each scene, with their MLflow types."""

SERVED_COLUMNS = {
    "scene": "string",
    "sea_km2": "double",
    "wave_share": "double",
    "packets": "long",
    "crests": "long",
    "simulated": "boolean",
    "wave_probability": "double",
    "crests_geojson": "string",
}
