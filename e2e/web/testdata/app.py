import os

import uvicorn
from fastapi import FastAPI

app = FastAPI(root_path="/function/api")


@app.get("/items/")
def items():
    return "the items"


uvicorn.run(app, port=int(os.environ["PORT"]))
