import type { ReactNode } from "react";
import { Note } from "../ui/notices.tsx";
import { LastHeard } from "./last-heard.tsx";
import { useMachines } from "./use-machines.ts";
import type { Place } from "./use-place.ts";

/** Above the composer: what will become of a prompt, if the conversation's machine cannot take it. */
export function PlaceNote({ place: { name, machine } }: { place: Place }): ReactNode {
  const own = useMachines()?.find(({ local }) => local);
  if (machine?.online) return null;
  return (
    <Note action={null}>
      <span role="status">
        {machine
          ? `${name} is not connected. What you send will wait for it.`
          : `${name} has been removed. What you send will run on ${own?.name ?? "the server"}, this server's own machine, if that has the same folder.`}
      </span>
      {machine && (
        <>
          {" "}
          It was last heard <LastHeard machine={machine} />.
        </>
      )}
    </Note>
  );
}
