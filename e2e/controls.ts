import { selectOption } from "@rejoin/testing";

/** Gives a mock agent what Claude Code offers, in small. */
export function offerControls(agent) {
  agent.options = [
    selectOption("model", "model", "small", "large"),
    selectOption("effort", "thought_level", "low", "high"),
    selectOption("mode", "mode", "default", "plan", "auto"),
    selectOption("fast", "speed", "off", "on"),
  ];
  agent.commands = [
    { name: "review", description: "Review the changes", input: { hint: "what to look for" } },
    { name: "compact", description: "Shorten the history" },
  ];
}

export const picker = (page, name) => page.getByRole("combobox", { name, exact: true });
export const suggestions = (page) => page.getByRole("listbox").getByRole("option");
export const chunk = (messageId, text) => ({
  sessionUpdate: "agent_message_chunk",
  messageId,
  content: { type: "text", text },
});

export const DATABASE_FORM = {
  type: "object",
  required: ["db"],
  properties: {
    db: {
      type: "string",
      title: "Database",
      oneOf: [
        { const: "pg", title: "PostgreSQL", description: "A server of its own" },
        { const: "lite", title: "SQLite" },
      ],
    },
    note: { type: "string", title: "Other" },
  },
};
