-- Each entry now names its conversation. The index is built again in the background.
TRUNCATE "search_entries", "search_positions";
