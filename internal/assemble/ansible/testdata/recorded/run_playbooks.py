"""Runs site.yml in each folder that is named, with Ansible's own executor, and writes what `copy` was given to result.json.

Tasks run in this process, since a fork for each would take most of the time.
"""

import json
import os
import sys
from typing import Any

from ansible import constants
from ansible.cli.playbook import PlaybookCLI
from ansible.executor.playbook_executor import PlaybookExecutor
from ansible.executor.process.worker import WorkerProcess
from ansible.executor.task_executor import TaskExecutor
from ansible.inventory.manager import InventoryManager
from ansible.parsing.dataloader import DataLoader
from ansible.plugins.loader import action_loader
from ansible.vars.manager import VariableManager

written: dict[str, dict[str, str]] = {}


def start(worker: Any) -> None:
    task = worker._task.copy(exclude_parent=True, exclude_tasks=True)
    task._parent = worker._task._parent
    result = TaskExecutor(
        worker._host, task, worker._task_vars, worker._play_context.copy(), None,
        worker._loader, worker._shared_loader_obj, worker._final_q,
    ).run()
    worker._final_q.send_task_result(worker._host.name, task._uuid, result, task_fields=task.dump_attrs())


def copy(action: Any, tmp: Any = None, task_vars: Any = None) -> dict[str, bool]:
    args = action._task.args
    written.setdefault(task_vars["inventory_hostname"], {})[os.path.basename(args["dest"])] = args["content"]
    return {"changed": True}


WorkerProcess.start = start
PlaybookCLI(["ansible-playbook", "--connection", "local", "site.yml"]).parse()
action_loader.get("copy", class_only=True).run = copy
action_loader.get("ansible.legacy.copy", class_only=True).run = copy

for folder in sys.argv[1:]:
    written.clear()
    with open(folder + "/ansible.cfg") as settings:
        constants.DEFAULT_HASH_BEHAVIOUR = "merge" if "= merge" in settings.read() else "replace"
    loader = DataLoader()
    inventory = InventoryManager(loader, [folder + "/inventory"])
    variables = VariableManager(loader, inventory)
    status = PlaybookExecutor([folder + "/site.yml"], inventory, variables, loader, {}).run()
    with open(folder + "/result.json", "w") as out:
        json.dump(written if status == 0 else None, out)
