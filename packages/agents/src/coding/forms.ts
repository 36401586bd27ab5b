// An agent's question, which the protocol calls an elicitation, as a permission request that has a form.
import type * as acp from "@agentclientprotocol/sdk/unstable";
import { type FormField, FormValues, type MessageData } from "@rejoin/protocol";
import * as z from "zod";
import type { AgentEvent } from "../agent.ts";

const OPTIONS: MessageData<"permission">["options"] = [
  { id: "accept", label: "Answer", effect: "allow" },
  { id: "decline", label: "Skip", effect: "reject" },
];
const TYPES = { string: "text", array: "list", number: "number", integer: "integer", boolean: "boolean" } as const;

const Text = z
  .string()
  .nullish()
  .transform((text) => text || undefined);
const Bound = z.number().optional().catch(undefined);
const Titled = z.array(z.object({ const: z.string(), title: Text, description: Text })).nullish();
const Enumerated = z.object({ enum: z.array(z.string()).nullish(), oneOf: Titled, anyOf: Titled });
const Property = Enumerated.extend({
  type: z.enum(["string", "array", "number", "integer", "boolean"]),
  title: Text,
  description: Text,
  default: FormValues.valueType.optional().catch(undefined),
  minimum: Bound,
  maximum: Bound,
  items: Enumerated.nullish(),
  _meta: z
    .object({ codex: z.object({ isSecret: z.boolean() }) })
    .nullish()
    .catch(null),
});
const Form = z.object({
  message: z.string(),
  requestedSchema: z.object({
    properties: z.record(z.string(), Property).default({}),
    required: z.array(z.string()).nullish(),
  }),
});

/** A form that cannot be shown is declined. So is one that asks for a secret, since every reader would see the answer. */
export function askByForm(
  request: acp.CreateElicitationRequest,
  reply: (response: acp.CreateElicitationResponse) => void,
): AgentEvent {
  const form = Form.safeParse(request).data;
  const properties = Object.entries(form?.requestedSchema.properties ?? {});
  if (!form || properties.some(([, { _meta }]) => _meta?.codex.isSecret)) {
    reply({ action: "decline" });
    const why = form ? "asks for a secret, which would be stored with the conversation" : "cannot be shown";
    return { type: "notice", text: `A question of the agent's was skipped, since it ${why}.` };
  }
  const fields = properties.map(([id, property]) => fieldOf(id, property, form.requestedSchema.required?.includes(id)));
  return {
    type: "question",
    data: { title: form.message, options: OPTIONS, fields, state: "waiting" },
    text: "",
    onAnswer: ({ optionId, values = {} }) =>
      reply(optionId === "accept" ? { action: "accept", content: values } : { action: "decline" }),
  };
}

function fieldOf(id: string, property: z.infer<typeof Property>, required: boolean | undefined): FormField {
  const { type, title = id, description, minimum, maximum } = property;
  const { enum: plain, oneOf, anyOf } = property.items ?? property;
  const choices =
    (oneOf ?? anyOf)?.map(({ const: value, title = value, description }) => ({ value, label: title, description })) ??
    plain?.map((value) => ({ value, label: value }));
  return {
    id,
    label: title,
    description,
    type: TYPES[type],
    choices,
    required,
    default: property.default,
    minimum,
    maximum,
  };
}
