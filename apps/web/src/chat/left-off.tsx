import type { Work } from "@rejoin/protocol";
import { useRead } from "@rejoin/react";
import { ArrowUp } from "lucide-react";
import { type ReactNode, useEffect, useEffectEvent, useRef } from "react";
import { counted, formatSpan } from "../lib/words.ts";
import { Button } from "../ui/button.tsx";
import type { LeftOff } from "./use-read-mark.ts";

interface LeftOffProps {
  conversationId: string;
  leftOff: LeftOff;
}

function describeWork({ turns, commands, failedCommands, files, ms }: Work): string {
  const parts = [
    turns > 0 && counted(turns, "turn"),
    commands > 0 && counted(commands, "command") + (failedCommands > 0 ? `, ${failedCommands} failed` : ""),
    files > 0 && `${counted(files, "file")} changed`,
    ms >= 1000 && formatSpan(ms),
  ];
  return parts.filter(Boolean).join(" · ");
}

/** Empty until the server has counted it, and if there was only talk with no turn. */
function useWorkSince({ conversationId, leftOff }: LeftOffProps): string {
  const work = useRead("sumWork", { conversationId, after: leftOff.seq }).data;
  return work ? describeWork(work) : "";
}

/** Drawn over the gap above a row, so that it moves nothing when it comes. */
export function LeftOffLine({ onSeen, ...props }: LeftOffProps & { onSeen(): void }): ReactNode {
  const line = useRef<HTMLDivElement>(null);
  const work = useWorkSince(props);
  const report = useEffectEvent(onSeen);
  useEffect(() => {
    const observer = new IntersectionObserver((sightings) => sightings.at(-1)?.isIntersecting && report());
    observer.observe(line.current as HTMLElement);
    return () => observer.disconnect();
  }, []);
  return (
    <div
      ref={line}
      className="column -translate-y-1/2 pointer-events-none absolute inset-x-0 top-0 flex items-center gap-2 font-medium text-[0.6875rem] text-accent"
    >
      <hr aria-label="You left off here" className="min-w-3 flex-1 border-accent/50" />
      {work ? (
        <p className="truncate">
          <span className="max-[28rem]:sr-only">Since you left: </span>
          {work}
        </p>
      ) : (
        <span aria-hidden>You left off here</span>
      )}
    </div>
  );
}

/** The button fades in late. If the line that it leads to turns out to be in sight, the button is then never seen. */
export function LeftOffButton({ onClick, ...props }: LeftOffProps & { onClick(): void }): ReactNode {
  const work = useWorkSince(props);
  return (
    <Button
      className="-translate-x-1/2 absolute top-3 left-1/2 z-1 w-max max-w-[calc(100%-1.5rem)] gap-2.5! rounded-2xl! py-1.5 text-start shadow-md transition-opacity! delay-200 starting:opacity-0"
      data-way-back
      onClick={onClick}
    >
      <ArrowUp className="size-4 shrink-0" />
      <span>
        Where you left off
        {work && <span className="block font-normal text-muted text-xs">Since then: {work}</span>}
      </span>
    </Button>
  );
}
