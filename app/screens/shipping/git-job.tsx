export { JobItem as GitJobItem } from "../jobs/job.tsx";
