import type { Message } from "@rejoin/protocol";
import { createContext } from "react";

/** Only what reads this is drawn again at each token. */
export const LoadedMessages = createContext<readonly Message[] | undefined>(undefined);
