import { type EndpointSummary, newId } from "@rejoin/protocol";
import { useAction } from "@rejoin/react";
import { type ChangeEvent, type ComponentProps, type FormEvent, type ReactNode, useId, useState } from "react";
import { Button } from "../ui/button.tsx";
import { Command, ErrorText, Hint } from "../ui/notices.tsx";

type TextField = "name" | "url" | "key" | "model" | "systemPrompt";

interface Binding {
  value: string;
  onChange(event: ChangeEvent<HTMLInputElement | HTMLTextAreaElement>): void;
}

interface ModelFormProps {
  /** None for a new one. */
  endpoint?: EndpointSummary;
  onSaved(isDefault: boolean): void;
  onCancel(): void;
}

export const countOf = ({ length }: string[]): string => `${length || "no"} model${length === 1 ? "" : "s"} listed`;

export function ModelForm({ endpoint, onSaved, onCancel }: ModelFormProps): ReactNode {
  // Chosen once, so that saving again after a lost reply adds no second endpoint.
  const [endpointId] = useState(() => endpoint?.id ?? newId());
  const {
    name = "",
    url = "",
    model = "",
    systemPrompt = "",
    shared = false,
    hasKey,
    fromEnvironment,
  } = endpoint ?? {};
  const [fields, setFields] = useState({ name, url, key: "", model, systemPrompt, shared });
  const save = useAction("putEndpoint", ["listEndpoints", "listAgents"]);
  const probe = useAction("probeModels");
  const listId = useId();
  const place = { endpointId, url: fields.url, key: fields.key || undefined };
  const isMoved = endpoint !== undefined && originOf(fields.url) !== originOf(url);

  const bind = (field: TextField): Binding => ({
    value: fields[field],
    onChange(event) {
      if (save.isError) save.reset();
      if (field === "url" || field === "key") probe.reset();
      setFields({ ...fields, [field]: event.target.value });
    },
  });
  const listModels = (): void => {
    if (originOf(fields.url) && !probe.data?.models.length) probe.mutate(place);
  };
  const submit = (event: FormEvent): void => {
    event.preventDefault();
    save.mutate({ ...fields, ...place }, { onSuccess: ({ endpoints }) => onSaved(endpoints[0]?.id === endpointId) });
  };
  const failure = probe.error?.message ?? probe.data?.listingError;
  // A browser suggests only the names that match what the field holds.
  const advice = fields.model && probe.data?.models.length ? "Clear the field to see all." : "You can type any name.";
  const listing = failure
    ? `Its models could not be listed. ${failure} You can still type a name.`
    : probe.data && `The endpoint has ${countOf(probe.data.models)}. ${advice}`;

  return (
    <form onSubmit={submit} className="flex flex-col gap-4">
      {fromEnvironment ? (
        <Hint>
          Its URL, key and default model are set on the server by <Command>REJOIN_MODEL_URL</Command> and the variables
          beside it.
        </Hint>
      ) : (
        <>
          <Field
            label="Base URL"
            type="url"
            required
            placeholder="http://localhost:11434/v1"
            note={isMoved && "This is another site. The saved key is dropped, and its chats will need another model."}
            {...bind("url")}
          />
          <Field
            label="API key"
            type="password"
            autoComplete="new-password"
            placeholder={hasKey && !isMoved ? "Saved. Leave blank to keep it." : "If the endpoint needs one"}
            {...bind("key")}
          />
          <Field
            label="Default model"
            required
            maxLength={200}
            placeholder="llama3.2"
            autoComplete="off"
            list={listId}
            onFocus={listModels}
            note={probe.isPending ? "Listing its models…" : listing}
            {...bind("model")}
          />
          <datalist id={listId}>
            {probe.data?.models.map((one) => (
              <option key={one} value={one} />
            ))}
          </datalist>
        </>
      )}
      <Field label="Name" maxLength={60} placeholder="Optional" {...bind("name")} />
      <label className="flex flex-col gap-1.5">
        <span className="font-medium text-sm">System prompt</span>
        <textarea
          className="field py-2"
          rows={3}
          placeholder="Optional. It is sent first in each of this endpoint's chats."
          {...bind("systemPrompt")}
        />
      </label>
      <label className="flex min-h-8 items-center gap-2 text-sm pointer-coarse:min-h-11">
        <input
          type="checkbox"
          className="accent-accent"
          checked={fields.shared}
          onChange={(event) => setFields({ ...fields, shared: event.target.checked })}
        />
        Let other people choose any of its models
      </label>
      <ErrorText error={save.error} />
      <div className="flex justify-end gap-2">
        <Button onClick={onCancel}>Cancel</Button>
        <Button type="submit" tone="primary" disabled={save.isPending}>
          Save
        </Button>
      </div>
    </form>
  );
}

function Field({ label, note, ...props }: ComponentProps<"input"> & { label: string; note?: ReactNode }): ReactNode {
  return (
    <div>
      <label className="flex flex-col gap-1.5">
        <span className="font-medium text-sm">{label}</span>
        <input className="field" autoCapitalize="off" spellCheck={false} {...props} />
      </label>
      <p aria-live="polite" className="text-muted text-xs wrap-anywhere not-empty:pt-1.5">
        {note}
      </p>
    </div>
  );
}

function originOf(url: string): string | null {
  return /^\s*https?:/i.test(url) && URL.canParse(url) ? new URL(url).origin : null;
}
