import type { Conversation } from "@rejoin/protocol";
import { type ReactNode, useState } from "react";
import { type HeldPrompts, RepairOffer } from "./repair-offer.tsx";
import { useTranscript } from "./use-transcript.ts";

/** Nothing, unless the conversation's file is damaged. */
export function DamageNote({ conversation, held }: { conversation: Conversation; held?: HeldPrompts }): ReactNode {
  const transcript = useTranscript(conversation);
  // The offer stays once it has been made, since its dialog outlives the damage.
  const [isOffered, setOffered] = useState(false);
  if (!isOffered && (held || transcript?.problems.length)) setOffered(true);
  return isOffered && transcript && <RepairOffer transcript={transcript} held={held} />;
}
