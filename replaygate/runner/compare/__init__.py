"""The rules about a whole run: baselines, waivers and stale recordings."""
