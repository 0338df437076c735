import os

import uvicorn
from fastapi import FastAPI

app = FastAPI()


@app.get("/items/")
def items():
    return "the items"


uvicorn.run(app, port=int(os.environ["PORT"]), root_path="/function/api")
