"""Fine-tune: check the request, measure the memes, then call on `training`."""

from pathlib import Path

from memeforge.dataset.reader import Version
from memeforge.files import require_free
from memeforge.meme import VALIDATION
from memeforge.pipeline.runner import Runner
from memeforge.pipeline.seen import Seen
from memeforge.progress import log
from memeforge.training.examples import for_scoring, for_training
from memeforge.training.run import RECORD, Run
from memeforge.training.settings import TrainSettings


def finetune(version: Version, settings: TrainSettings, device: str, out: Path, runner: Runner) -> Run:
    require_free(out)
    examples, held_out = for_training(version), for_scoring(version, VALIDATION)

    # torch takes seconds to load, so it waits until the request is known to be sound.
    from memeforge.measure.precision import choose_device
    from memeforge.pipeline.readers import pretrained_for, readers_for
    from memeforge.training import models
    from memeforge.training.fit import Lesson, fit, objective_for
    from memeforge.training.team import Team

    objective = objective_for(examples, version.manifest.classes, settings)
    team, memes = Team(choose_device(device)), [*examples.memes, *held_out.memes]
    with team.leader_first():
        pretrained = pretrained_for(settings)
        models.check_start(settings, pretrained.get("init"))
        log.info(
            "%s has %d train rows with a label and %d with a weak label; %d have neither and are left out.",
            *(version.name, len(examples.memes) - examples.weak, examples.weak, examples.unlabelled),
        )
        if not held_out.memes:
            log.info("It has no labelled validation rows, so every epoch runs and the last is kept.")
        seen = Seen.of(version, examples.memes, runner)
        if "init" in pretrained and (pretrained["init"].folder / RECORD).exists():
            seen = seen.after(Seen.load(pretrained["init"].folder))
        readers = readers_for(settings, pretrained, None, memes, version.pictures_of(memes), team.device, runner)
    return fit(Lesson(version, examples, held_out, pretrained, readers), objective, settings, team, out, seen.save)
