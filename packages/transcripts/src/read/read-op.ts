import type { Op } from "@rejoin/protocol";

/** `isNew` marks the first put of a row. */
export type ReadOp = Op & { isNew?: boolean };
