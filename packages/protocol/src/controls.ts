// What an agent lets a person choose, and what it can be sent.
import * as z from "zod";

const MAX_OPTIONS = 50;

/** By the id of each option. */
export const OptionValues = z
  .record(z.string().max(200), z.string().max(1000))
  .refine((values) => Object.keys(values).length <= MAX_OPTIONS, `must have at most ${MAX_OPTIONS} entries`);
export type OptionValues = z.infer<typeof OptionValues>;

export const AgentOption = z.object({
  id: z.string(),
  label: z.string(),
  /** Ids differ between agents, but `model`, `thought_level` and `mode` mean the same for all. */
  category: z.string().nullable(),
  value: z.string(),
  choices: z.array(
    z.object({
      value: z.string(),
      label: z.string(),
      description: z.string().optional(),
      /** A mode in which commands run without a person's leave. */
      asksNobody: z.boolean().optional(),
      /** A mode in which the folder's files can be changed or deleted without it. */
      changesUnasked: z.boolean().optional(),
    }),
  ),
});
export type AgentOption = z.infer<typeof AgentOption>;

export const AgentCommand = z.object({ name: z.string(), description: z.string(), hint: z.string().optional() });
export type AgentCommand = z.infer<typeof AgentCommand>;

export const Offer = z.object({
  options: z.array(AgentOption),
  commands: z.array(AgentCommand),
  /** Null until the agent has said. */
  takesImages: z.boolean().nullable(),
});
export type Offer = z.infer<typeof Offer>;

/** A model or a mode that cannot be set stops the prompt. Any other choice gives way. */
export const isBinding = ({ category }: AgentOption): boolean => category === "model" || category === "mode";

export function withValues(options: AgentOption[], values: OptionValues): AgentOption[] {
  return options.map((option) => {
    const value = values[option.id] ?? option.value;
    return isBinding(option) || option.choices.some((choice) => choice.value === value) ? { ...option, value } : option;
  });
}
