import { texts } from "@rejoin/testing";

export const unsentIn = (page) => page.getByRole("article", { name: "Unsent prompt" });
export const promptsIn = async (server, id) => texts((await server.messages(id)).filter(({ role }) => role === "user"));
