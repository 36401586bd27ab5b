export const trayIn = (page) => page.getByRole("region", { name: "Attachments" });

/** Picks files as a person does. `item` is the choice in a touch screen's menu. */
export async function pick(chat, files, item = "Choose files") {
  const choosing = chat.page.waitForEvent("filechooser");
  await chat.button("Attach").click();
  if (await chat.page.evaluate(() => matchMedia("(pointer: coarse)").matches)) await chat.button(item).click();
  const chooser = await choosing;
  await chooser.setFiles(files);
  return chooser.element();
}

export const textFile = (name, text) => ({ name, mimeType: "text/plain", buffer: Buffer.from(text) });
export const pngFile = (name, buffer) => ({ name, mimeType: "image/png", buffer });
export const widthOf = (image) => image.evaluate(({ naturalWidth }) => naturalWidth);
