import type { ComponentChildren, VNode } from "preact";

interface FormProps {
  class?: string;
  onSubmit(): void;
  children: ComponentChildren;
}

/** A form without the browser's validation or page load. The relay validates what is sent. */
export function Form({ onSubmit, ...rest }: FormProps): VNode {
  function submit(event: Event): void {
    event.preventDefault();
    onSubmit();
  }
  return <form noValidate onSubmit={submit} {...rest} />;
}

/** Submits its form, and says when what is shown has been saved. */
export function SaveButton({ disabled, isSaved }: { disabled: boolean; isSaved: boolean }): VNode {
  return (
    <>
      <button type="submit" class="button primary" disabled={disabled}>
        Save
      </button>
      <p class="hint" role="status">
        {isSaved && "Saved"}
      </p>
    </>
  );
}

/** Props for a field that holds a path or a code, which a phone's keyboard must not correct or capitalise. */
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
