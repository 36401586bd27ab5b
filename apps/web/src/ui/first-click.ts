import type { MouseEvent, MouseEventHandler } from "react";

/**
 * Ignores all but the first click of a double click. By the second, the first may have finished and put another
 * control under the pointer, such as the next row's.
 */
export function onFirstClick<Target>(onClick?: MouseEventHandler<Target>): MouseEventHandler<Target> {
  return (event: MouseEvent<Target>) => (event.detail > 1 ? event.preventDefault() : onClick?.(event));
}
