export type PreviewsApi = object;
