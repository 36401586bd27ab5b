import { type ReactNode, useId } from "react";

interface RadiosProps<Value extends string> {
  label: string;
  choices: [value: Value, label: string][];
  chosen: Value | undefined;
  onChoose(value: Value): void;
  className?: string;
}

export function Radios<Value extends string>(props: RadiosProps<Value>): ReactNode {
  const { label, choices, chosen, onChoose, className } = props;
  const name = useId();
  return (
    <div role="radiogroup" aria-label={label} className={className}>
      {choices.map(([value, words]) => (
        <label key={value} className="flex min-h-8 items-center gap-2 text-sm wrap-anywhere pointer-coarse:min-h-11">
          <input
            type="radio"
            name={name}
            className="accent-accent"
            checked={value === chosen}
            onChange={() => onChoose(value)}
          />
          {words}
        </label>
      ))}
    </div>
  );
}
