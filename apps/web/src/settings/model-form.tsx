import type { ModelSettings } from "@rejoin/protocol";
import { useAction } from "@rejoin/react";
import { type ComponentProps, type FormEvent, type ReactNode, useState } from "react";
import { preferAgent } from "../agents/agent-choice.tsx";
import { Button } from "../ui/button.tsx";
import { Command, ErrorText } from "../ui/notices.tsx";

const BLANK = { url: "", model: "", key: "" };

export function ModelForm({ settings: { endpoint, fromEnvironment } }: { settings: ModelSettings }): ReactNode {
  const [fields, setFields] = useState({ ...BLANK, url: endpoint?.url ?? "", model: endpoint?.model ?? "" });
  const save = useAction("setModelSettings", ["getModelSettings", "listAgents"]);
  const clear = useAction("clearModelSettings", ["getModelSettings", "listAgents"]);
  const bind = (name: keyof typeof fields): ComponentProps<"input"> => ({
    value: fields[name],
    disabled: fromEnvironment,
    onChange(event) {
      save.reset();
      setFields({ ...fields, [name]: event.target.value });
    },
  });
  const submit = (event: FormEvent): void => {
    event.preventDefault();
    const onSuccess = (): void => {
      preferAgent("model");
      setFields({ ...fields, key: "" });
    };
    save.mutate({ ...fields, key: fields.key || undefined }, { onSuccess });
  };
  const remove = (): void => {
    save.reset();
    clear.mutate({}, { onSuccess: () => setFields(BLANK) });
  };

  return (
    <form onSubmit={submit} className="flex max-w-lg flex-col gap-4">
      <p className="text-muted text-sm">
        {fromEnvironment ? (
          <>
            Set on the server by <Command>REJOIN_MODEL_URL</Command>, so it cannot be changed here.
          </>
        ) : (
          "Any OpenAI-compatible endpoint: Ollama, llama.cpp or a hosted one. The key stays on the server."
        )}
      </p>
      <Field label="Base URL" type="url" required placeholder="http://localhost:11434/v1" {...bind("url")} />
      <Field label="Model name" required placeholder="llama3.2" {...bind("model")} />
      <Field
        label="API key"
        type="password"
        autoComplete="new-password"
        placeholder={endpoint?.hasKey ? "Saved. Leave blank to keep it for this host." : "If the endpoint needs one"}
        {...bind("key")}
      />
      <ErrorText error={save.error ?? clear.error} />
      {!fromEnvironment && (
        <div className="flex items-center gap-2">
          <Button type="submit" tone="primary" disabled={save.isPending}>
            Save
          </Button>
          {endpoint && <Button onClick={remove}>Remove</Button>}
          <p role="status" className="px-1 text-muted text-sm">
            {save.isSuccess && "Saved. New chats will use it."}
          </p>
        </div>
      )}
    </form>
  );
}

function Field({ label, ...props }: ComponentProps<"input"> & { label: string }): ReactNode {
  return (
    <label className="flex flex-col gap-1.5">
      <span className="font-medium text-sm">{label}</span>
      <input className="field" autoCapitalize="off" spellCheck={false} {...props} />
    </label>
  );
}
