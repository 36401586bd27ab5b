import type { FormField, FormValues, MessageData } from "@rejoin/protocol";
import { type ComponentProps, type FormEvent, type ReactNode, useId } from "react";
import { useStoredText } from "../lib/use-stored-text.ts";
import { Button } from "../ui/button.tsx";

interface QuestionFormProps {
  storageKey: string;
  fields: FormField[];
  options: MessageData<"permission">["options"];
  disabled: boolean;
  onAnswer(optionId: string, values?: FormValues): void;
}

type Value = FormValues[string];

/** What is filled in is stored as a draft is, since a row is unmounted once it scrolls out of sight. */
export function QuestionForm({ storageKey, fields, options, disabled, onAnswer }: QuestionFormProps): ReactNode {
  const [stored, store] = useStoredText(storageKey);
  const values: FormValues = JSON.parse(stored || "{}");
  const accept = options.find(({ effect }) => effect === "allow");
  const shownIn = (field: FormField): Value | undefined => values[field.id] ?? defaultOf(field);
  const answers = fields.flatMap((field) => answerTo(field, shownIn(field)).map((value) => [field.id, value]));
  // An agent would be told that it had been answered, with nothing. The browser points out a required field by itself.
  const isBlank = fields.length > 0 && answers.length === 0 && !fields.some(({ required }) => required);
  const submit = (event: FormEvent): void => {
    event.preventDefault();
    if (accept) onAnswer(accept.id, Object.fromEntries(answers));
  };
  return (
    <form onSubmit={submit} className="flex flex-col gap-3 sm:pl-6.5">
      {fields.map((field) => (
        <Field
          key={field.id}
          field={field}
          value={shownIn(field)}
          onChange={(value) => store(JSON.stringify({ ...values, [field.id]: value }))}
        />
      ))}
      <div className="flex flex-wrap gap-2">
        {options.map((option) =>
          option === accept ? (
            <Button key={option.id} type="submit" tone="primary" disabled={disabled || isBlank}>
              {option.label}
            </Button>
          ) : (
            <Button key={option.id} disabled={disabled} onClick={() => onAnswer(option.id)}>
              {option.label}
            </Button>
          ),
        )}
      </div>
    </form>
  );
}

function defaultOf({ default: value, choices }: FormField): Value | undefined {
  return Array.isArray(value) && !choices ? value.join("\n") : value;
}

/** None, for a field that has been left empty. */
function answerTo({ type, choices }: FormField, typed: Value | undefined): Value[] {
  if (type === "boolean") return [typed === true];
  if (typed === undefined || String(typed).trim() === "") return [];
  if (type === "list" && !choices) return [String(typed).split("\n").filter(Boolean)];
  return [type === "number" || type === "integer" ? Number(typed) : typed];
}

interface FieldProps {
  field: FormField;
  value: Value | undefined;
  onChange(value: Value): void;
}

function Field({ field, value, onChange }: FieldProps): ReactNode {
  const { label, description, type, choices, required } = field;
  const name = useId();
  if (type === "boolean") {
    return (
      <Tick {...{ label, description }} type="checkbox" checked={value === true} onChange={() => onChange(!value)} />
    );
  }
  if (!choices) {
    const typed = {
      id: name,
      required,
      value: String(value ?? ""),
      onChange: ({ target }: { target: { value: string } }) => onChange(target.value),
    };
    return (
      <label htmlFor={name} className="flex flex-col gap-1">
        <Caption {...{ label, description }} />
        {type === "number" || type === "integer" ? (
          <input
            {...typed}
            type="number"
            min={field.minimum}
            max={field.maximum}
            step={type === "number" ? "any" : 1}
            className="field"
          />
        ) : (
          <textarea
            {...typed}
            rows={1}
            placeholder={type === "list" ? "One on each line" : undefined}
            className="field field-sizing-content resize-none py-2"
          />
        )}
      </label>
    );
  }
  const chosen = [value ?? []].flat().map(String).filter(Boolean);
  const toggled = (one: string): string[] =>
    chosen.includes(one) ? chosen.filter((other) => other !== one) : [...chosen, one];
  return (
    <fieldset className="min-w-0">
      <legend className="mb-1">
        <Caption {...{ label, description }} />
      </legend>
      {choices.map(({ value: one, ...words }) => (
        <Tick
          key={one}
          {...words}
          name={name}
          type={type === "list" ? "checkbox" : "radio"}
          required={required && (type !== "list" || chosen.length === 0)}
          checked={chosen.includes(one)}
          onChange={() => onChange(type === "list" ? toggled(one) : one)}
        />
      ))}
      {type !== "list" && !required && chosen.length > 0 && (
        <Button tone="quiet" className="-ml-3" onClick={() => onChange("")}>
          Clear the choice
        </Button>
      )}
    </fieldset>
  );
}

type Words = Pick<FormField, "label" | "description">;

function Caption({ label, description }: Words): ReactNode {
  return (
    <span className="wrap-anywhere">
      <span className="font-medium">{label}</span>{" "}
      {description && <span className="block text-muted">{description}</span>}
    </span>
  );
}

function Tick({ label, description, ...input }: Words & ComponentProps<"input">): ReactNode {
  return (
    <label className="flex min-h-8 items-start gap-2.5 py-1.5 pointer-coarse:min-h-11 pointer-coarse:py-2.5">
      <input {...input} className="mt-0.5 size-4 shrink-0 accent-accent" />
      <span className="wrap-anywhere">
        {label} {description && <span className="block text-muted">{description}</span>}
      </span>
    </label>
  );
}
