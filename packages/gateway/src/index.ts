export { briefOf } from "./brief.ts";
export type { ReadRoute } from "./follows/follows.ts";
export { Gateway } from "./gateway.ts";
export { type Cursor, Grants, type Reader } from "./grants.ts";
export { HttpLinks } from "./links/http-links.ts";
export type { Principal } from "./peer.ts";
export { filterOf, messageFor, rolesFor, turnFor } from "./reader-view.ts";
export { type Accept, WebSocketEndpoint } from "./websocket-endpoint.ts";
