version: 1
project: billing

functions:
  invoice:
    tag: office
    source: invoice
    command: [python3, app.py]
    secrets:
      signing-key: {stored: signing-key}
