import type { VNode } from "preact";
import { formFields } from "../../../shared/cards/forms.ts";
import { type BodyProps, Problems, SendButton } from "./controls.tsx";
import { defaultEntry, Field } from "./form-field.tsx";

/** Entries go to the relay as they were typed. The device checks them first, by the same rules. */
export function FormCard({ answering }: BodyProps): VNode {
  const { card, draft, edit, problems } = answering;
  const fields = card.form ? formFields(card.form) : [];
  const values = {
    ...Object.fromEntries(fields.map((field) => [field.name, defaultEntry(field)])),
    ...draft.values,
  };
  const submit = (): void => answering.answer({ values });

  return (
    <>
      {fields.map((field) => (
        <Field
          key={field.name}
          field={field}
          entry={values[field.name] ?? ""}
          invalid={problems.some((problem) => problem.field === field.name)}
          onChange={(entry) => edit({ values: { ...draft.values, [field.name]: entry } })}
          onSubmit={submit}
        />
      ))}
      <Problems answering={answering} />
      <div class="form-buttons">
        <SendButton answering={answering} ready={false} onSend={() => answering.answer({ decline: true })}>
          Decline
        </SendButton>
        <SendButton answering={answering} ready onSend={submit}>
          Submit
        </SendButton>
      </div>
    </>
  );
}
