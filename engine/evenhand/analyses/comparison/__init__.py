"""Other models beside the audited one."""
