import type { ComponentChildren, VNode } from "preact";

interface FormProps {
  class?: string;
  onSubmit(): void;
  children: ComponentChildren;
}

/** A form that the app submits and the relay checks. */
export function Form({ onSubmit, ...rest }: FormProps): VNode {
  function submit(event: Event): void {
    event.preventDefault();
    onSubmit();
  }
  return <form noValidate onSubmit={submit} {...rest} />;
}

/** For a field that holds a path, a code or a value, which a phone's keyboard must not improve. */
export const verbatim = {
  autocapitalize: "none",
  autocomplete: "off",
  spellcheck: false,
  ref: noAutocorrect,
} as const;

/** Browsers disagree on whether the property is a boolean or a string. They agree on the attribute. */
function noAutocorrect(field: HTMLElement | null): void {
  field?.setAttribute("autocorrect", "off");
}
