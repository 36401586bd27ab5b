import { ArrowUp } from "lucide-react";
import { type ReactNode, useEffect, useEffectEvent, useRef } from "react";
import { Button } from "../ui/button.tsx";

/** Drawn over the gap above a row, so that it moves nothing when it comes. */
export function LeftOffLine({ onSeen }: { onSeen(): void }): ReactNode {
  const line = useRef<HTMLDivElement>(null);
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
      <hr aria-label="You left off here" className="flex-1 border-accent/50" />
      <span aria-hidden>You left off here</span>
    </div>
  );
}

/** It fades in late, so that it does not flash where the line is about to be found in sight. */
export function LeftOffButton({ onClick }: { onClick(): void }): ReactNode {
  return (
    <Button
      className="-translate-x-1/2 absolute top-3 left-1/2 rounded-full! shadow-md transition-opacity! delay-200 starting:opacity-0"
      onClick={onClick}
    >
      <ArrowUp className="size-4" />
      Where you left off
    </Button>
  );
}
