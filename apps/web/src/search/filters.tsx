import { AGENT_NAMES } from "@rejoin/protocol";
import { useRead } from "@rejoin/react";
import { type ReactNode, useState } from "react";
import { projectLabels } from "../lib/words.ts";
import { useMachines } from "../machines/use-machines.ts";
import type { SearchTerms } from "./use-results.ts";

const CONTROL = "min-h-8 min-w-0 rounded-lg border bg-raised px-2 text-muted text-sm pointer-coarse:min-h-11";
const CHOSEN = "border-accent/70 text-ink!";

/** By how many days before today each begins. */
const PERIODS = { "0": "Today", "7": "Past 7 days", "30": "Past 30 days", "365": "Past year", dates: "Dates" };

/** The start of a day, by this device's clock. */
function startOf(day: Date, daysLater: number): string | undefined {
  const start = new Date(day.getFullYear(), day.getMonth(), day.getDate() + daysLater);
  // A date field holds the years 2, 20 and 202 as one is typed.
  return day.getFullYear() >= 1970 && day.getFullYear() < 9999 ? start.toISOString() : undefined;
}

interface FiltersProps {
  terms: SearchTerms;
  onChange(changed: Partial<SearchTerms>): void;
}

export function Filters({ terms, onChange }: FiltersProps): ReactNode {
  const [period, setPeriod] = useState<string>();
  const projects = (useRead("listProjects", { subagents: "false" }).data?.projects ?? [])
    .map(({ name }) => name)
    .filter(Boolean);
  const ownAgents = useRead("listAgents").data?.agents ?? [];
  const machines = useMachines() ?? [];
  const labels = projectLabels(projects);
  const choosePeriod = (chosen: string | undefined): void => {
    setPeriod(chosen);
    onChange({
      since: chosen && chosen !== "dates" ? startOf(new Date(), -Number(chosen)) : undefined,
      until: undefined,
    });
  };
  return (
    <div className="flex flex-wrap gap-2 border-b px-3 pb-2.5">
      <Choice name="project" any="All projects" value={terms.project} onChoose={(project) => onChange({ project })}>
        {projects.map((project, index) => [project, labels[index] ?? ""])}
      </Choice>
      <Choice name="agent" any="All agents" value={terms.agent} onChoose={(agent) => onChange({ agent })}>
        {Object.entries({ ...Object.fromEntries(ownAgents.map(({ id, label }) => [id, label])), ...AGENT_NAMES })}
      </Choice>
      {machines.length > 1 && (
        <Choice name="machine" any="All machines" value={terms.host} onChoose={(host) => onChange({ host })}>
          {machines.map(({ name }) => [name, name])}
        </Choice>
      )}
      <Choice name="date" any="Any time" value={period} onChoose={choosePeriod}>
        {Object.entries(PERIODS)}
      </Choice>
      <button
        type="button"
        aria-pressed={Boolean(terms.promptsOnly)}
        onClick={() => onChange({ promptsOnly: terms.promptsOnly ? undefined : "true" })}
        className={`${CONTROL} ${terms.promptsOnly ? `${CHOSEN} bg-accent/10!` : ""}`}
      >
        Prompts only
      </button>
      {period === "dates" && (
        <div className="flex min-w-0 basis-full items-center gap-2 text-muted text-sm">
          <input
            type="date"
            aria-label="From"
            className={CONTROL}
            onChange={({ target }) => onChange({ since: startOf(new Date(`${target.value}T00:00`), 0) })}
          />
          to
          <input
            type="date"
            aria-label="To"
            className={CONTROL}
            onChange={({ target }) => onChange({ until: startOf(new Date(`${target.value}T00:00`), 1) })}
          />
        </div>
      )}
    </div>
  );
}

interface ChoiceProps {
  name: string;
  any: string;
  value: string | undefined;
  onChoose(value: string | undefined): void;
  children: [value: string, label: string][];
}

function Choice({ name, any, value, onChoose, children }: ChoiceProps): ReactNode {
  return (
    <select
      aria-label={`Filter by ${name}`}
      value={value ?? ""}
      onChange={(event) => onChoose(event.target.value || undefined)}
      className={`${CONTROL} max-w-32 truncate ${value ? CHOSEN : ""}`}
    >
      <option value="">{any}</option>
      {children.map(([option, label]) => (
        <option key={option} value={option}>
          {label}
        </option>
      ))}
    </select>
  );
}
