const promptOf = (chat, text) => chat.transcript.getByRole("article", { name: "Prompt" }).filter({ hasText: text });
export const versions = (page) => page.getByRole("navigation", { name: "Versions" });

/** Presses one of a prompt's buttons, and gives the dialog that it opens. */
export async function goBack(chat, text, name) {
  await promptOf(chat, text).getByRole("button", { name }).click();
  return chat.page.getByRole("dialog");
}

/** Gives what the model was sent. */
export async function answer(chat, model, text) {
  const call = await model.calls.take();
  call.say(text).finish();
  await chat.transcript.getByText(text).waitFor();
  await chat.button("Stop").waitFor({ state: "hidden" });
  return call.body.messages.map(({ content }) => content);
}
