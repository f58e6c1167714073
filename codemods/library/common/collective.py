"""Training one static program in several processes, which average their gradients."""

from __future__ import annotations

import os
import types
import warnings
from typing import Any

import paddle


class CollectiveRole:
    """This process's place among the trainers: as given, or else as `paddle.distributed.launch` describes it."""

    def __init__(self, current_id: int | None = None, worker_endpoints: list[str] | None = None) -> None:
        self.index = int(os.getenv("PADDLE_TRAINER_ID", "0")) if current_id is None else current_id
        self.endpoints = worker_endpoints or os.getenv("PADDLE_TRAINER_ENDPOINTS", "").split(",")

    def generate_role(self) -> None:
        """The role is known from the start."""

    def worker_index(self) -> int:
        return self.index

    def worker_num(self) -> int:
        return len(self.endpoints)

    def is_first_worker(self) -> bool:
        return self.index == 0

    def is_worker(self) -> bool:
        return True

    def is_server(self) -> bool:
        return False

    def get_trainer_endpoints(self) -> list[str]:
        return self.endpoints


class CollectiveStrategy:
    """Holds the options of Paddle 1.x's collective fleet. Most changed speed and memory, and no result."""

    def __init__(self) -> None:
        self.use_local_sgd = self.use_dist_fc = self.use_amp = self.sync_batch_norm = self.forward_recompute = False
        self.mode, self.collective_mode, self.nccl_comm_num = "nccl2", None, 1
        self.recompute_checkpoints: list[Any] = []
        self.exec_strategy = types.SimpleNamespace()

    def check(self, worker_count: int) -> None:
        if self.use_local_sgd or self.use_dist_fc or self.collective_mode == "local_sgd":
            raise NotImplementedError("only the averaging of gradients is migrated, not local SGD or use_dist_fc")
        if self.use_amp:
            warnings.warn("use_amp is ignored: the program trains in float32", stacklevel=4)
        if self.sync_batch_norm and worker_count > 1:
            warnings.warn("sync_batch_norm is ignored: each process normalizes its own batch", stacklevel=4)


class AveragingOptimizer:
    """Updates with the mean gradient of all trainers, which start from the weights of the first."""

    def __init__(self, fleet: CollectiveFleet, optimizer: Any) -> None:
        self.fleet, self._optimizer = fleet, optimizer

    def backward(
        self, loss: Any, startup_program: Any = None, parameter_list: Any = None, no_grad_set: Any = None
    ) -> Any:
        return self.fleet.gradients(self._optimizer, loss, startup_program, parameter_list, no_grad_set)

    def apply_gradients(self, params_grads: Any) -> Any:
        return self.fleet.update(self._optimizer, params_grads, None)

    def minimize(
        self, loss: Any, startup_program: Any = None, parameter_list: Any = None, no_grad_set: Any = None
    ) -> tuple[Any, Any]:
        fleet, program = self.fleet, loss.block.program
        startup = startup_program or paddle.static.default_startup_program()
        with paddle.static.program_guard(program, startup):
            pairs = self.backward(loss, startup, parameter_list, no_grad_set)
            if fleet.worker_num() > 1:
                pairs = [(weight, fleet.averaged(weight, gradient)) for weight, gradient in pairs]
                fleet.share_first_weights(startup)
            updates = fleet.update(self._optimizer, pairs, startup)
        fleet.main_program = fleet._origin_program = program
        fleet.startup_program = startup
        return updates, pairs


class CollectiveFleet:
    """The trainers of one job. Start them with `python -m paddle.distributed.launch`."""

    def __init__(self) -> None:
        self.main_program = self.startup_program = self._origin_program = None
        self.role: Any = None

    def init(self, role_maker: CollectiveRole | None = None) -> None:
        self.role = role_maker or CollectiveRole()
        if self.worker_num() > 1:
            # Paddle reads the role from here.
            os.environ["PADDLE_TRAINER_ID"] = str(self.worker_index())
            os.environ["PADDLE_TRAINERS_NUM"] = str(self.worker_num())
            os.environ["PADDLE_TRAINER_ENDPOINTS"] = self.worker_endpoints(to_string=True)
            self.connect()

    def connect(self) -> None:
        if paddle.is_compiled_with_cuda() and os.getenv("PADDLE_DISTRI_BACKEND") != "gloo":
            paddle.distributed.collective._init_parallel_env("nccl")
        else:  # On a CPU build that function fails, as it asks for a device's number.
            core = paddle.base.core
            store = core.create_or_get_global_tcp_store()
            core.CommContextManager.create_gloo_comm_context(store, "0", self.worker_index(), self.worker_num())

    def worker_index(self) -> int:
        return int(self.role.worker_index())

    def worker_num(self) -> int:
        return int(self.role.worker_num())

    def worker_endpoints(self, to_string: bool = False) -> Any:
        return ",".join(self.role.endpoints) if to_string else self.role.endpoints

    def is_first_worker(self) -> bool:
        return self.worker_index() == 0

    def is_worker(self) -> bool:
        return True

    def is_server(self) -> bool:
        return False

    def init_worker(self) -> None:
        """Collective training has no servers to greet."""

    def stop_worker(self) -> None:
        """Collective training has no servers to leave."""

    def split_files(self, files: list[Any]) -> list[Any]:
        """This trainer's share: the first trainers get one more file than the others."""
        size, extra = divmod(len(files), self.worker_num())
        start, end = (size * index + min(index, extra) for index in (self.worker_index(), self.worker_index() + 1))
        return files[start:end]

    def distributed_optimizer(self, optimizer: Any, strategy: CollectiveStrategy | None = None) -> AveragingOptimizer:
        if self.role is None:
            raise ValueError("call fleet.init before fleet.distributed_optimizer")
        (strategy or CollectiveStrategy()).check(self.worker_num())
        return AveragingOptimizer(self, optimizer)

    def gradients(self, optimizer: Any, loss: Any, startup: Any, parameter_list: Any, no_grad_set: Any) -> Any:
        raise NotImplementedError

    def averaged(self, weight: Any, gradient: Any) -> Any:
        raise NotImplementedError

    def share_first_weights(self, startup: Any) -> None:
        raise NotImplementedError

    def update(self, optimizer: Any, pairs: Any, startup: Any) -> Any:
        raise NotImplementedError
