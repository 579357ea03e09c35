"""One visitor's work, with no Streamlit in it: uploads, drafts, jobs and finished audits."""
