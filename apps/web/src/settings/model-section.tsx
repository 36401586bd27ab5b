import { type EndpointSummary, endpointName } from "@rejoin/protocol";
import { useAction, useRead } from "@rejoin/react";
import { type ReactNode, useState } from "react";
import { preferAgent } from "../agents/last-choice.ts";
import { Button } from "../ui/button.tsx";
import { Dialog } from "../ui/dialog.tsx";
import { Items } from "../ui/items.tsx";
import { ErrorText, Hint } from "../ui/notices.tsx";
import { countOf, ModelForm } from "./model-form.tsx";
import { Removal } from "./removal.tsx";
import { Section } from "./section.tsx";

/** An endpoint is kept as it was when its dialog opened, so a change in another tab takes nothing that was typed. */
type Open = { dialog: "add" } | { dialog: "edit" | "remove"; endpoint: EndpointSummary };

export function ModelSection(): ReactNode {
  const { data, error } = useRead("listEndpoints");
  const makeDefault = useAction("setDefaultEndpoint", ["listEndpoints", "listAgents"]);
  const [open, setOpen] = useState<Open | null>(null);
  const [status, setStatus] = useState("");
  const endpoints = data?.endpoints ?? [];
  const [first, second] = endpoints;
  const close = (): void => setOpen(null);
  const show = (next: Open): void => {
    setStatus("");
    setOpen(next);
  };
  const onSaved = (isDefault: boolean): void => {
    if (isDefault) preferAgent("model");
    setStatus(isDefault ? "Saved. New chats will use it." : "Saved.");
    close();
  };
  const chooseDefault = (endpointId: string): void => {
    setStatus("");
    makeDefault.mutate({ endpointId }, { onSuccess: () => onSaved(true) });
  };

  return (
    <Section title="Model">
      <Hint>Any OpenAI-compatible endpoint: Ollama, llama.cpp or a hosted one. Keys stay on the server.</Hint>
      <Items>
        {endpoints.map((endpoint) => (
          <Row key={endpoint.id} endpoint={endpoint} isDefault={endpoint === first && Boolean(second)}>
            {endpoint !== first && !first?.fromEnvironment && (
              <Button disabled={makeDefault.isPending} onClick={() => chooseDefault(endpoint.id)}>
                Make default
              </Button>
            )}
            <Button onClick={() => show({ dialog: "edit", endpoint })}>Edit</Button>
            {!endpoint.fromEnvironment && <Button onClick={() => show({ dialog: "remove", endpoint })}>Remove</Button>}
          </Row>
        ))}
      </Items>
      <ErrorText error={error ?? makeDefault.error} />
      <div className="flex flex-wrap items-center gap-x-3 gap-y-2">
        {data && <Button onClick={() => show({ dialog: "add" })}>Add an endpoint</Button>}
        <p role="status" className="text-muted text-sm">
          {status}
        </p>
      </div>
      {open?.dialog === "add" && (
        <Dialog title="Add an endpoint" onClose={close}>
          <ModelForm onSaved={onSaved} onCancel={close} />
        </Dialog>
      )}
      {open?.dialog === "edit" && (
        <Dialog title={`Edit ${endpointName(open.endpoint)}`} onClose={close}>
          <ModelForm endpoint={open.endpoint} onSaved={onSaved} onCancel={close} />
        </Dialog>
      )}
      {open?.dialog === "remove" && (
        <Removal
          title={`Remove ${endpointName(open.endpoint)}?`}
          verb="Remove"
          route="removeEndpoint"
          input={{ endpointId: open.endpoint.id }}
          outdates="listEndpoints"
          onClose={close}
        >
          Its key and system prompt are deleted. Chats that use it are kept, and need another model to go on.
          {open.endpoint.id === first?.id && second && ` ${endpointName(second)} becomes the default.`}
        </Removal>
      )}
    </Section>
  );
}

function Row(props: { endpoint: EndpointSummary; isDefault: boolean; children: ReactNode }): ReactNode {
  const { endpoint, isDefault, children } = props;
  const { name, url, model, models, listingError, shared } = endpoint;
  const listed = models ? countOf(models) : !listingError && "Listing its models…";
  const facts = [name && new URL(url).host, model, listed, shared && "shared"];
  return (
    <li className="flex flex-wrap items-center gap-2 py-2 pr-2 pl-4 text-sm">
      <div className="min-w-0 flex-1 basis-52">
        <div className="flex items-center gap-2">
          <span className="truncate font-medium">{endpointName(endpoint)}</span>
          {isDefault && <span className="rounded-md bg-tint px-1.5 py-0.5 text-xs">Default</span>}
        </div>
        <div className="text-muted text-xs wrap-anywhere">
          <p>{facts.filter(Boolean).join(" · ")}</p>
          {listingError && (
            <p>
              {models ? "This list is an older one." : "Its models could not be listed."} {listingError}
            </p>
          )}
        </div>
      </div>
      <div className="flex flex-wrap gap-2">{children}</div>
    </li>
  );
}
