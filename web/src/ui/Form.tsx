import type { ComponentProps, FormEvent, ReactNode } from "react";

/** A form that the page handles itself, so that submitting it loads nothing. */
export function Form({ onSubmit, ...form }: ComponentProps<"form"> & { onSubmit: () => void }): ReactNode {
  const submit = (event: FormEvent) => {
    event.preventDefault();
    onSubmit();
  };
  return <form {...form} onSubmit={submit} />;
}
