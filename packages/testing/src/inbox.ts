/** Things that have arrived. A test takes them out as it expects them, waiting if need be. */
export class Inbox<Item> {
  readonly items: Item[] = [];
  #waiting: (() => void)[] = [];

  push(item: Item): void {
    this.items.push(item);
    for (const wake of this.#waiting.splice(0)) wake();
  }

  async take(matches: (item: Item) => boolean = () => true): Promise<Item> {
    for (;;) {
      const index = this.items.findIndex(matches);
      if (index >= 0) return this.items.splice(index, 1)[0] as Item;
      await new Promise<void>((wake) => this.#waiting.push(wake));
    }
  }
}
