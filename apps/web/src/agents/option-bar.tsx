import { type AgentOption, isBinding, type OptionValues } from "@rejoin/protocol";
import { clsx } from "clsx";
import { ChevronDown, SlidersHorizontal, TriangleAlert } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Button, IconButton } from "../ui/button.tsx";
import { Dialog } from "../ui/dialog.tsx";
import { ErrorText } from "../ui/notices.tsx";

/** These are always in sight, in this order. An agent's other options are one tap away. */
const MAIN_CATEGORIES = ["model", "thought_level", "mode"];

export interface OptionBarProps {
  options: AgentOption[];
  onChoose(values: OptionValues): void;
  error: Error | null;
  /** Given while a coding agent can be asked what it offers. */
  asking?: { ask(): void; isPending: boolean };
  children?: ReactNode;
}

/** The row above the composer. It has nothing to show for an agent that offers no choice. */
export function OptionBar({ options, onChoose, error, asking, children }: OptionBarProps): ReactNode {
  const [isOpen, setOpen] = useState(false);
  const open = options.filter(
    (option) => option.choices.some(({ value }) => value !== option.value) || warningOf(chosenOf(option)),
  );
  const main = MAIN_CATEGORIES.flatMap((wanted) => open.find(({ category }) => category === wanted) ?? []);
  return (
    <>
      <ErrorText error={error} />
      <div className="-my-1 flex items-center gap-0.5 px-2 text-muted text-xs empty:hidden short:hidden">
        {main.map((option) => (
          <Chip key={option.id} option={option} onChoose={onChoose} onFocus={asking?.ask} />
        ))}
        {options.length === 0 && asking && (
          <Button tone="quiet" className="px-2! text-xs!" disabled={asking.isPending} onClick={asking.ask}>
            {asking.isPending ? "Asking the agent…" : "Choose a model or mode"}
          </Button>
        )}
        {open.some((option) => !main.includes(option) || !isBinding(option)) && (
          <IconButton
            icon={SlidersHorizontal}
            label="All options"
            // A phone has no room for the effort either.
            className={clsx(open.length === main.length && "sm:hidden")}
            aria-haspopup="dialog"
            onClick={() => setOpen(true)}
          />
        )}
        {children}
      </div>
      {isOpen && (
        <Dialog title="Options" onClose={() => setOpen(false)}>
          {open.map((option) => (
            <div key={option.id} className="flex flex-col gap-1 text-sm">
              <span className="font-medium">{option.label}</span>
              <Select option={option} onChoose={onChoose} className="field" />
              <span className="text-muted empty:hidden">{chosenOf(option)?.description}</span>
            </div>
          ))}
          <ErrorText error={error} />
          <Button className="self-end" onClick={() => setOpen(false)}>
            Close
          </Button>
        </Dialog>
      )}
    </>
  );
}

type Choice = AgentOption["choices"][number];

const chosenOf = ({ choices, value }: AgentOption): Choice | undefined =>
  choices.find((choice) => choice.value === value);

function warningOf(choice: Choice | undefined): { brief: string; full: string; colour: string } | undefined {
  if (choice?.asksNobody)
    return { brief: "does not ask you", full: "Commands run without your leave.", colour: "text-danger" };
  if (!choice?.changesUnasked) return undefined;
  const full = "Files in the folder are changed and deleted without your leave.";
  return { brief: "changes files unasked", full, colour: "text-warn" };
}

type SelectProps = Pick<OptionBarProps, "onChoose"> & { option: AgentOption; className?: string; onFocus?(): void };

/** The browser's own list lies unseen over the words, so that these can be cut short on a phone. */
function Chip(props: SelectProps): ReactNode {
  const { option } = props;
  const chosen = chosenOf(option);
  const warning = warningOf(chosen);
  const label = chosen?.label ?? option.value;
  return (
    <span
      title={[option.label, warning?.full ?? chosen?.description].filter(Boolean).join(": ")}
      className={clsx(
        "relative flex min-h-8 min-w-0 items-center gap-1 rounded-lg px-2 pointer-coarse:min-h-11 pointer-coarse:min-w-11 has-focus-visible:outline-2 has-focus-visible:outline-accent",
        option.category === "mode" && "max-w-2/5 shrink-0",
        !isBinding(option) && "max-sm:hidden",
        warning ? ["font-medium", warning.colour] : "hover:bg-tint hover:text-ink",
      )}
    >
      {warning && <TriangleAlert aria-hidden className="size-3.5 shrink-0" />}
      <span aria-hidden className="truncate">
        {!isBinding(option) ? `${label} effort` : label === "Default" ? `Default ${option.category}` : label}
      </span>
      <ChevronDown aria-hidden className="size-3 shrink-0 max-[22rem]:hidden" />
      <Select {...props} className="absolute inset-0 size-full cursor-pointer bg-raised text-base text-ink opacity-0" />
    </span>
  );
}

function Select({ option, onChoose, ...props }: SelectProps): ReactNode {
  return (
    <select
      {...props}
      aria-label={option.label}
      value={option.value}
      onChange={({ target }) => onChoose({ [option.id]: target.value })}
    >
      {!chosenOf(option) && <option>{option.value}</option>}
      {option.choices.map((choice) => {
        const warning = warningOf(choice);
        return (
          <option key={choice.value} value={choice.value}>
            {warning ? `${choice.label} (${warning.brief})` : choice.label}
          </option>
        );
      })}
    </select>
  );
}
