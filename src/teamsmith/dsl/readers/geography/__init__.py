"""Reads what was drawn on a map: GeoJSON, KML and KMZ."""
