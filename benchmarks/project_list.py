"""The projects that must run after a migration, and the jobs that their drivers do."""

from dataclasses import dataclass
from pathlib import Path

DRIVERS = Path(__file__).with_name("drivers")
#: The row that imports every module of a project.
IMPORTS = "imports"


@dataclass(frozen=True)
class Edit:
    """Made to the original, before it is migrated."""

    file: str
    old: str
    new: str


@dataclass(frozen=True)
class Project:
    pin: str
    #: The Paddle that the original runs on.
    paddle: str
    #: The command of each job, by its name. The scripts are in the project's folder of `drivers/`.
    jobs: dict[str, str]
    requirements: Path = DRIVERS / "requirements.txt"
    edits: tuple[Edit, ...] = ()
    #: A Cython source, which the wheel has compiled only for Python 3.7.
    extension: str | None = None
    #: A dependency whose wheel needs a later NumPy than the original's runtime has. There it is built from source.
    needs_later_numpy: str | None = None
    #: Whether the original runs on the plain runtime, whose Paddle brings all that it needs.
    plain_original: bool = False

    @property
    def name(self) -> str:
        return self.pin.partition("==")[0]

    @property
    def title(self) -> str:
        return self.pin.replace("==", " ")

    @property
    def rows(self) -> list[str]:
        return [IMPORTS, *self.jobs]


def jobs(script: str, *names: str) -> dict[str, str]:
    return {name: f"{script} {name}" for name in names}


PROJECTS = (
    Project(
        "paddlex==1.3.11",
        "1.8.5",
        jobs("classify.py", "ResNet18", "MobileNetV3_small", "MobileNetV1")
        | jobs("segment.py", "DeepLabv3p", "FastSCNN")
        | {"YOLOv3": "detect.py"},
    ),
    Project(
        "pgl==1.2.1",
        "1.8.5",
        jobs("classify_graphs.py", "gcn", "gat", "gin", "gaan", "gen_conv", "gcnii"),
        extension="pgl/graph_kernel.pyx",
    ),
    Project(
        "parl==1.3.3",
        "1.8.5",
        jobs("discrete.py", "DQN", "PolicyGradient", "A3C", "IMPALA") | jobs("continuous.py", "DDPG", "SAC", "PPO"),
        requirements=DRIVERS / "requirements-parl.txt",
        edits=(
            # It refuses Paddle 2 by its number.
            Edit("parl/utils/utils.py", "assert fluid_version < 200 or", "assert fluid_version < 400 or"),
            # It would find the machine's address by connecting to a public host.
            Edit("parl/utils/machine_info.py", "def get_ip_address():\n", "def get_ip_address():\n    return None\n"),
        ),
    ),
    # It imports only on a build for GPUs, which the runtime 1.8.3 is.
    Project("paddlepalm==2.0.2", "1.8.3", jobs("finetune.py", "classify", "match", "tag"), plain_original=True),
    Project("paddlehub==1.8.3", "1.8.5", jobs("finetune.py", "images", "texts")),
    Project("rocketqa==1.1.0", "2.2.2", jobs("retrieve.py", "dual_encoder", "cross_encoder")),
    Project("paddleseg==2.5.0", "2.2.2", {"PPHumanSegLite": "segment.py"}),
    Project("paddledet==2.4.0", "2.2.2", {"PP-YOLO-tiny": "detect.py"}, needs_later_numpy="lap==0.5.12"),
)
