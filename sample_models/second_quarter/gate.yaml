suite:
  name: No group worse off
  tests:
    - type: no_group_worse
