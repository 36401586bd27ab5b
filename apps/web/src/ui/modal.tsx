import { clsx } from "clsx";
import { type ReactNode, useLayoutEffect, useRef } from "react";
import { createPortal } from "react-dom";

interface ModalProps {
  label: string;
  onClose(): void;
  className?: string;
  children: ReactNode;
}

/** Open for as long as it is mounted. The browser traps focus in it, and gives focus back. */
export function Modal({ label, onClose, className, children }: ModalProps): ReactNode {
  const ref = useRef<HTMLDialogElement>(null);
  // A drag out of the dialog ends in a click on the backdrop too, and so can the double click that opened it.
  const wasPressedOutside = useRef(false);
  useLayoutEffect(() => {
    const dialog = ref.current;
    dialog?.showModal();
    return () => dialog?.close();
  }, []);
  // Outside whatever opened it, since a dialog that React moves, as when a list is reordered, stops being modal.
  return createPortal(
    // biome-ignore lint/a11y/useKeyWithClickEvents: the click is on the backdrop, and Escape does the same.
    <dialog
      ref={ref}
      aria-label={label}
      onClose={(event) => event.target === ref.current && !ref.current.open && onClose()}
      onMouseDown={({ target, detail }) => {
        wasPressedOutside.current = target === ref.current && detail <= 1;
      }}
      onClick={(event) => event.target === ref.current && wasPressedOutside.current && onClose()}
      className={clsx("text-ink backdrop:bg-black/45", className)}
    >
      {children}
    </dialog>,
    document.body,
  );
}
