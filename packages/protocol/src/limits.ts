const MIB = 1024 * 1024;

/** A request body, or a frame sent to the server. */
export const MAX_BODY_BYTES = 16 * MIB;
/** A message's text and data together, in UTF-8. */
export const MAX_MESSAGE_BYTES = 8 * MIB;
/** In a body or a frame. Each element of an array counts, and each field of an object. */
export const MAX_JSON_VALUES = 1_000_000;
export const MAX_JSON_DEPTH = 1000;
export const MAX_OPS_PER_WRITE = 1000;
export const MAX_DATA_DEPTH = 64;
/** In a pane's `env`, or a plugin's `files`. */
export const MAX_ENTRIES = 10_000;
export const MAX_TITLE_LENGTH = 1000;
export const MAX_TURN_ERROR_LENGTH = 2000;
/** And as many followed routes. */
export const MAX_SUBSCRIPTIONS_PER_SOCKET = 256;

/** What a guest may store, until the owner says otherwise. */
export const DEFAULT_QUOTA_BYTES = 1024 * MIB;
/** A guest's devices, API tokens and unexpired sign-in links, together. */
export const MAX_GUEST_CREDENTIALS = 200;

export const MAX_ATTACHMENT_BYTES = 20 * MIB;
/** In one prompt. */
export const MAX_ATTACHMENTS = 10;
export const MAX_FILE_NAME_LENGTH = 255;
/** Providers refuse an image of over 5 MB in base64, or 8,000 pixels on a side, and that can wedge a session. */
export const MAX_IMAGE_BYTES = 3.5 * MIB;
export const MAX_IMAGE_SIDE = 8000;
/** In one request. In base64 this stays well within the 32 MB that providers take. */
export const MAX_IMAGE_BYTES_TOGETHER = 14 * MIB;
/** Of the text files in one request to the plain model, which is sent all of each. */
export const MAX_MODEL_TEXT_BYTES = MIB;

export const DEFAULT_PAGE_ROWS = 50;
export const MAX_PAGE_ROWS = 200;
export const MAX_FOLLOWED_ROWS = 10_000;

/** The life of every grant and page cursor. */
export const GRANT_LIFETIME_S = 600;
/** With the time between sweeps, a dead holder's turn is marked within 30 seconds. */
export const LEASE_MS = 15_000;
export const MAX_TOKEN_LIFETIME_S = 3600;
/** Leaves slack under the five seconds that clients are promised. */
export const HEARTBEAT_MS = 4000;

/** For one user in one conversation. */
export const MAX_STARS = 1000;
/** A plugin's script and style together, once bundled. */
export const MAX_PLUGIN_LENGTH = 8 * MIB;
/** For one user of one plugin, as JSON. */
export const MAX_PLUGIN_STORAGE_BYTES = 64 * 1024;
export const MAX_FEEDS_PER_PANEL = 16;

/** Of a transcript, in one request and in one row. */
export const MAX_CHUNK_BYTES = MIB;
export const MAX_SEARCH_LENGTH = 500;
