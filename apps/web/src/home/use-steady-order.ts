import { useState } from "react";

/** In the order in which they were first seen, so that no row changes places under a thumb at each of its messages. */
export function useSteadyOrder<Row extends { id: string }>(rows: Row[]): Row[] {
  const [places] = useState(() => new Map<string, number>());
  for (const id of places.keys()) if (rows.every((row) => row.id !== id)) places.delete(id);
  for (const { id } of rows) if (!places.has(id)) places.set(id, Math.max(0, ...places.values()) + 1);
  return rows.toSorted((a, b) => Number(places.get(a.id)) - Number(places.get(b.id)));
}
