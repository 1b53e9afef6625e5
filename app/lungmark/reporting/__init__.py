"""From a read to its report: earlier exams, each nodule's course, the guidelines, and what is due next."""
