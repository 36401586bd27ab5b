import { isUnfinished, type Message, type Turn, type TurnChanges } from "@rejoin/protocol";

export interface ChangesPlace {
  type: "changes";
  key: string;
  turnId: string;
  changes: TurnChanges;
}

/** Places each turn's changes after its last row, and gives them by that row's index. A turn that changed nothing has none. */
export function changesByPlace(rows: { parts: Message[] }[], turns: readonly Turn[]): Map<number, ChangesPlace[]> {
  const lastOfTurn = new Map(rows.flatMap(({ parts }, index) => parts.map(({ turnId }) => [turnId, index] as const)));
  const places = new Map<number, ChangesPlace[]>();
  for (const turn of turns) {
    const { id, changes } = turn;
    if (!changes || changes.totals?.files === 0 || isUnfinished(turn) || turn.stopping) continue;
    // A continuation can change files and say nothing.
    const place =
      lastOfTurn.get(id) ?? rows.findLastIndex(({ parts }) => parts.some((part) => part.ordinal === turn.startsAfter));
    places.set(place, [...(places.get(place) ?? []), { type: "changes", key: `changes ${id}`, turnId: id, changes }]);
  }
  return places;
}
