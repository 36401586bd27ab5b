// What a row counts for in a quota beside its content. It is about what the row and its indexes take, so that a flood
// of empty rows is bounded too. A deleted message or conversation leaves a row behind.
export const WEIGHTS = {
  conversation: 4096,
  deletedConversation: 256,
  message: 256,
  piece: 64,
  turn: 512,
  producer: 128,
  attachment: 512,
};
