interface AuditEntry {
  created_at: string;
  user: string | null;
  address: string;
  act: "saw" | "changed" | "exported" | "deleted" | "signed_in" | "refused";
  what: string;
  study_id: number | null;
  patient_pk: number | null;
  patient: Person | null;
}

interface SystemStatus {
  workers: number;
  queues: { job: string; running: number; waiting: number; postponed: number; longest_wait_s: number }[];
  failures: { id: number; study_id: number; status_reason: string }[];
  spare_bytes: number;
  store_answers: boolean;
}

interface StorageStatus {
  database: string;
  database_bytes: number;
  store: string;
  studies: number;
  studies_with_images: number;
  store_bytes: number;
  keep_pixels_days: number | null;
  min_free_gb: number;
}
