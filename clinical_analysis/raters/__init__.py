"""Work with clinicians: review sheets, agreement with them, and drafts of rubrics."""
